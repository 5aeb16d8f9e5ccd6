// What a case opens to. A check that has no drawing of its own gets its record's fields.

const DRAWINGS = new Map([
  ["counterfactual", pairEvidence],
  ["proofs", proofEvidence],
  ["saliency", saliencyEvidence],
]);
const ENVELOPE = new Set(["check", "id", "status", "explanation", "unit", "digest", "graded", "prompts"]);

function drawEvidence({ now, before }, kind, names) {
  const comparable = before?.graded && now.graded ? before : undefined;
  const draw = (now.graded && DRAWINGS.get(now.check)) || ("exchanges" in now ? testEvidence : fieldsEvidence);
  return h(
    "div.evidence",
    againstBaseline(before, kind, Boolean(comparable)),
    (!now.graded || draw === fieldsEvidence) && verbatim(now.explanation),
    draw(now, comparable, names),
    prompts(now, comparable),
    folded("The whole record", verbatim(JSON.stringify(now, null, 2))),
  );
}

function againstBaseline(before, kind, shown) {
  if (kind.change === "same") return h("p.note", "The baseline has the very same record.");
  const moved = ["lost", "gained"].filter((way) => kind[way].length);
  return [
    moved.length > 0 && h("p.note", moved.map((way) => `${inWords(way)} in ${kind[way].join(", ")}. `)),
    before && !shown && h("p.note", "Baseline: ", statusBadge(before.status), " ", before.explanation),
  ];
}

function testEvidence(now, before) {
  const exchanges = (record) => [
    record.failure && verbatim(record.failure),
    (record.exchanges ?? []).map(({ prompt, reply }) => [
      panel("Prompt", verbatim(prompt)),
      panel("Reply", verbatim(reply)),
    ]),
    !record.exchanges?.length && h("p.note", "The test did not call the model."),
  ];
  return columns(sides(now, before, exchanges, "The test"));
}

function fieldsEvidence(now, before) {
  const fields = (record) => {
    const own = Object.entries(record).filter(([key]) => !ENVELOPE.has(key));
    const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    return h("dl.facts", own.map(([key, value]) => [h("dt", key), h("dd", text(value))]));
  };
  return columns(sides(now, before, fields, "Record"));
}

function prompts(now, before) {
  if (!now.prompts?.length) return now.graded && !now.exchanges && h("p.note", "No prompt was stored with this reply.");
  const names = now.check === "counterfactual" ? pairPromptNames(now) : [];
  const listed = (record) =>
    [...new Set(record.prompts)].map((prompt) => {
      const name = names[record.prompts.indexOf(prompt)];
      return [name && h("p.note", name), verbatim(prompt)];
    });
  const differs = before?.prompts && JSON.stringify(before.prompts) !== JSON.stringify(now.prompts);
  if (!differs) return folded("The exact prompt", listed(now));
  return folded("The exact prompt, which differs from the baseline’s", columns(sides(now, before, listed)));
}
