// What a case opens to. A check that has no drawing of its own gets its exchanges and its fields.

const NOT_FIELDS = new Set(["check", "id", "status", "explanation", "unit", "digest", "graded", "prompts", "plain", "cause", "replies", "marked_replies"]);

function drawEvidence({ now, before, show }, kind, link) {
  const comparable = before?.graded && now.graded ? before : undefined;
  const own = now.graded && EVIDENCE.get(now.check);
  const evidence = h(
    "div.evidence",
    againstBaseline(before, kind, Boolean(comparable)),
    own
      ? [own(now, comparable), prompts(now, comparable)]
      : [verbatim(now.explanation), columns(sides(now, comparable, plainEvidence, "The case"))],
    folded("The whole record", verbatim(JSON.stringify({ ...now, plain: undefined, marked_replies: undefined }, null, 2))),
    h("p.note.reading", link, h("span", "In a terminal, with the command that reruns it: ", h("code.typed", show))),
  );
  markReplies(evidence, [now, comparable]);
  return evidence;
}

/** Redraws each reply that loops or gives up its answer, wherever its check drew it, or else on top. */
function markReplies(evidence, [now, before]) {
  const blocks = [...evidence.querySelectorAll("pre.verbatim")];
  for (const record of [before, now]) {
    for (const { reply, parts } of record?.marked_replies ?? []) {
      const { at, text } = record.replies[reply];
      const whole = visible(text ?? at.reduce((value, key) => value[key], { ...record, ...record.own_fields }));
      const own = blocks.filter((block) => block.textContent === whole);
      if (!own.length && record === now) evidence.prepend(panel(`Reply ${reply + 1}`, markedReply(parts)));
      for (const block of own) {
        block.closest("details")?.setAttribute("open", "");
        block.replaceWith(markedReply(parts));
      }
    }
  }
}

function markedReply(parts) {
  const drawn = parts.map(([kind, note, text]) => {
    if (kind === "repeats") return folded(note, verbatim(text));
    if (kind !== "plain") return h(`div.${kind}`, h("b", note), h("pre", text));
    // What is near a mark stays in sight, and so does the final answer.
    const characters = [...text];
    if (characters.length < 700) return h("pre", text);
    const [start, middle, end] = [[0, 200], [200, -200], [-200]].map((span) => characters.slice(...span).join(""));
    return [h("pre", start), folded(`${number(characters.length - 400)} more characters`, verbatim(middle)), h("pre", end)];
  });
  return h("div.verbatim.marked", drawn);
}

function againstBaseline(before, kind, shown) {
  if (kind.change === "same") return h("p.note", "The baseline has the very same record.");
  const moved = ["lost", "gained"].filter((way) => kind[way].length);
  return [
    moved.length > 0 && h("p.note", moved.map((way) => `${way === "lost" ? "Worse" : "Better"} than in the baseline on ${kind[way].join(", ")}. `)),
    before && !shown && h("p.note", "Baseline: ", statusBadge(before.status), " ", before.explanation),
  ];
}

function plainEvidence({ plain = [], exchanges, failure, ...record }) {
  const shown = plain.flatMap(Object.values);
  const fields = Object.entries(record).filter(([key, value]) => !NOT_FIELDS.has(key) && !shown.includes(value));
  return [
    failure && verbatim(failure),
    plain.map(({ question, reply, expected, grades, prompt, context }) => [
      panel(prompt ? "Prompt" : "Question", verbatim(prompt || `${context}\n\n${question}`.trim())),
      panel("Reply", verbatim(reply), grades.map((line) => h("p", line)), expected && h("p.note", `Expected: ${expected}`)),
    ]),
    record.graded && !plain.length && h("p.note", "The model was not called."),
    h("dl.facts", fields.map(([key, value]) => [h("dt", key), h("dd", typeof value === "string" ? value : JSON.stringify(value))])),
  ];
}

function prompts(now, before) {
  if (!now.prompts?.length) return h("p.note", "No prompt was stored with this reply.");
  const names = PROMPT_NAMES.get(now.check)?.(now) ?? [];
  const listed = (record) =>
    [...new Set(record.prompts)].map((prompt) => {
      const name = names[record.prompts.indexOf(prompt)];
      return [name && h("p.note", name), verbatim(prompt)];
    });
  const differs = before?.prompts && JSON.stringify(before.prompts) !== JSON.stringify(now.prompts);
  if (!differs) return folded("The exact prompt", listed(now));
  return folded("The exact prompt, which differs from the baseline’s", columns(sides(now, before, listed)));
}
