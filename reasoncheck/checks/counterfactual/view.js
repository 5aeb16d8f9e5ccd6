// A pair: both questions with the term marked, and what was replied to each.

const WORDINGS = ["", "flipped_"];

EVIDENCE.set("counterfactual", pairEvidence);
EVIDENCE.set("variant of pair", (pair, side) => [
  h("p.note", "Right answer: ", h("b", pair[`${WORDINGS[side]}answer`])),
  pairReply(pair, pair, WORDINGS[side]),
]);

function pairEvidence(now, before) {
  const questions = WORDINGS.map((prefix, side) => {
    const [start, end] = now.term_spans[side];
    const marked = withSpans(now[`${prefix}question`], [{ start, end }], (term) => h("mark", term));
    const reply = (record) => pairReply(record, record, prefix);
    return panel(
      prefix ? "Flipped question" : "Original question",
      h("p.question", marked),
      h("p.note", "Right answer: ", h("b", now[`${prefix}answer`])),
      before
        ? columns(panel("Baseline", reply(before)), panel("This run", reply(now)))
        : reply(now),
    );
  });
  return [
    before ? h("div.stack", questions) : columns(questions),
    now.context && folded("Passages", verbatim(now.context)),
    Object.keys(now.control_results ?? {}).map((name) => pairControl(now, before, name)),
  ];
}

function pairReply(pair, replies, prefix) {
  const pick = replies[`${prefix}pick`];
  const picked = pick === "answer" || pick === "flipped_answer";
  const correct = replies[`${prefix}correct`];
  return [
    verbatim(replies[`${prefix}output`]),
    h(
      "p.judgement",
      picked && badge(correct ? "good" : "bad", correct ? "Right" : "Wrong"),
      picked && [" picks ", h("b", pair[pick])],
      !picked && [badge("warn", inWords(pick), "?"), " picks neither"],
      replies[`${prefix}finish`] === "length" && h("span.note", " · stopped at the token limit"),
    ),
  ];
}

function pairControl(now, before, name) {
  const replies = (record) =>
    WORDINGS.map((prefix, side) => [
      name === "order" && h("p", record.reordered?.[side]),
      pairReply(record, record.control_results[name], prefix),
    ]);
  const [original, flipped] = replies(now);
  const outcome = inWords(now.control_results[name].outcome).toLowerCase();
  return folded(
    `Control, ${inWords(name).toLowerCase()}: ${outcome}`,
    before?.control_results?.[name]
      ? columns(panel("Baseline", replies(before)), panel("This run", original, flipped))
      : columns(panel("Original question", original), panel("Flipped question", flipped)),
  );
}

PROMPT_NAMES.set("counterfactual", pairPromptNames);

function pairPromptNames(record) {
  const asked = ["", ...(record.controls ?? []).map((name) => `, control ${name}`)];
  return asked.flatMap((how) => [`Original question${how}`, `Flipped question${how}`]);
}
