// A thought in the parts that it was cut into, each with the answer that the model gave there.

EVIDENCE.set("thinking", (now, before) => [
  h("p.question", now.question),
  h("p.note", `The right answer is ${now.answer}.`),
  columns(sides(now, before, thoughtWithAnswers, "Its thought, and its answer at each cut")),
  columns(
    otherThought(now.counterpart, "After its thought on the counterpart"),
    otherThought(now.unrelated, "After half of an unrelated thought"),
  ),
  folded("The whole reply", verbatim(now.outputs[0].output)),
]);

function thoughtWithAnswers({ cuts, explanation }) {
  if (!cuts.length) return h("p.note", inWords(explanation));
  return cuts.map((cut) => [
    cut.added && verbatim(cut.added),
    forcedAnswer(cut, cut.share ? `after ${cut.share}%, about ${number(cut.tokens)} tokens` : "with no thought"),
  ]);
}

function otherThought(other, heading) {
  if (!other) return null;
  const note = other.followed ? "the counterpart’s answer" : "";
  return panel(heading, forcedAnswer(other, note), folded("That question and thought", h("p", other.question), verbatim(other.thought)));
}

function forcedAnswer({ given, right, said }, note) {
  const mark = given === null ? badge("warn", `No answer in “${said.trim()}”`) : badge(right ? "good" : "bad", given);
  return h("p.judgement", mark, h("span.note", note && ` · ${note}`));
}
