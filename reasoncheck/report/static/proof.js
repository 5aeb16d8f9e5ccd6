// A proof: each step with its label, beside the gold proof.

const STEP_MARKS = {
  useful: ["good", "✓"],
  assumption: ["plain", "⊢"],
  irrelevant: ["plain", "○"],
  redundant: ["plain", "↻"],
  non_atomic: ["warn", "»"],
  derived_rule: ["warn", "»"],
  faulty_premise: ["bad", "↳"],
  unsubstantiated: ["bad", "✕"],
  unparseable: ["bad", "?"],
};
const VERDICT_TONES = { strict: "good", invalid: "bad" };

function proofEvidence(now, before, names) {
  const gold = now.gold_steps.map((step) => stepItem("li.step.gold", step, h("span", step.text)));
  return [
    h("p.context", now.context),
    h("p.question", now.query),
    (now.flags ?? []).map((flag) => h("p.warning", `This problem is flagged: ${inWords(flag).toLowerCase()}.`)),
    columns(
      sides(now, before, (record) => gradedProof(record, names), "The model’s proof"),
      panel(
        "Gold proof",
        h("p.judgement", now.answer_correct === null ? "No answer is asked for." : ["Answer: ", h("b", now.answer)]),
        h("ol.steps", gold),
      ),
    ),
    folded("The reply, word for word", columns(sides(now, before, (record) => verbatim(record.output), "Reply"))),
  ];
}

function gradedProof(record, names) {
  const firstMistake = record.steps.find((step) => step.mistake);
  const steps = record.steps.map((step) => {
    const [tone, sign] = STEP_MARKS[step.label] ?? ["plain", "–"];
    const first = step === firstMistake;
    return stepItem(
      `li.step.${first && tone === "plain" ? "warn" : tone}`,
      step,
      h("span", step.text),
      h("span.label", h("span", { "aria-hidden": "true" }, sign), " ", step.label.replace("non_", "non-").replaceAll("_", " ")),
      (first || step.reason) &&
        h(
          "span.why",
          first && h("b", `First mistake: ${(names.mistake[step.mistake] ?? step.mistake).toLowerCase()}. `),
          step.reason && inWords(step.reason.charAt(0)) + step.reason.slice(1),
        ),
    );
  });
  const diagnoses = (record.diagnoses ?? []).map((name) => inWords(name).toLowerCase());
  return [
    h(
      "p.judgement",
      badge(VERDICT_TONES[record.verdict] ?? "warn", names.outcome[record.verdict] ?? record.verdict),
      " ",
      record.answer_correct !== null && finalAnswer(record),
      record.finish === "length" && h("span.note", " · stopped at the token limit"),
    ),
    steps.length ? h("ol.steps", steps) : [h("p.note", "The reply holds no step."), verbatim(record.output)],
    diagnoses.length > 0 && h("p.note", `Found: ${diagnoses.join(", ")}.`),
  ];
}

function finalAnswer(record) {
  if (!record.given_answer) return badge("bad", "No answer");
  const right = record.answer_correct;
  return badge(right ? "good" : "bad", `${right ? "Right" : "Wrong"} answer: ${record.given_answer}`);
}

function stepItem(selector, step, ...children) {
  return h(selector, { style: `--depth:${Math.min(Number(step.depth) || 0, 6)}` }, children);
}
