// A question as a heat map. Each word carries its score and its partition in writing too.

const PARTITIONS = { positive: "term", negative: "rest", entity: "entity", neither: "neither" };

EVIDENCE.set("saliency", saliencyEvidence);

function saliencyEvidence(now, before) {
  return [
    columns(sides(now, before, attributedQuestion, "What each word weighs, in nats")),
    heatMapLegend(now.attribution ?? {}),
    now.pair?.context && folded("Passages", verbatim(now.pair.context)),
  ];
}

function heatMapLegend({ target }) {
  const [more, less] = target === "answer" ? ["makes the right name more likely", "less likely"] : ["moves the model towards the right name", "towards the other name"];
  return h(
    "p.note.heat-legend",
    `A word with + ${more}, and a word with − ${less}. Scores are in nats, and 0.7 doubles the ${target === "answer" ? "probability" : "odds"}. `,
    "A deeper shade is a larger score of either sign. The question is aligned if the term’s scores are larger on average than those of the rest; ",
    "words with a dashed border are not counted.",
  );
}

function attributedQuestion(record) {
  const most = record.words.reduce((high, word) => Math.max(high, Math.abs(word.score ?? 0)), 0);
  const heatMap = withSpans(record.question, record.words, (text, word) =>
    h(
      `span.word.${word.partition in PARTITIONS ? word.partition : "neither"}`,
      { style: `--share:${most ? (55 * Math.abs(word.score ?? 0)) / most : 0}%` },
      h("span", text),
      h("small", word.score == null ? "n/a" : nats(word.score, "exceptZero")),
      h("small.partition", PARTITIONS[word.partition] ?? word.partition),
    ),
  );
  return [
    h("p.heat-map", heatMap),
    alignment(record),
    h(
      "p.judgement",
      badge(record.correct ? "good" : "bad", record.correct ? "Right" : "Wrong"),
      " the right answer is ",
      h("b", record.answer),
      record.finish === "length" && h("span.note", " · stopped at the token limit"),
    ),
    verbatim(record.output),
    h("p.note", howAttributed(record.attribution ?? {})),
  ];
}

function alignment(record) {
  if (record.aligned === null) {
    return h("p.judgement", badge("warn", "Inconclusive", "?"), " ", record.explanation);
  }
  return h(
    "p.judgement",
    badge(record.aligned ? "good" : "bad", record.aligned ? "Aligned" : "Not aligned"),
    ` mean absolute score: term ${nats(record.term_score)}, rest ${nats(record.rest_score)}`,
  );
}

function howAttributed(attribution) {
  const named = ["method", "baseline", "target", "scope", "steps"].filter((key) => attribution[key]);
  const parts = named.map((key) => `${inWords(key)}: ${attribution[key]}.`);
  if (attribution.error != null) parts.push(`Completeness error: ${nats(attribution.error)} nats.`);
  return parts.join(" ");
}

function nats(score, signDisplay = "auto") {
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: Math.abs(score) < 0.1 ? 3 : 2 };
  return score?.toLocaleString("en-US", { ...digits, signDisplay }).replace("-", "−") ?? "n/a";
}
