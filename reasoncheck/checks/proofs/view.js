// A proof: each step with its label, beside the gold proof.

const STEP_MARKS = {
  planted: ["warn", "✎"],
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
const VERDICTS = {
  strict: ["good", "Strict proof"],
  non_atomic: ["warn", "Skips steps"],
  derived_rule: ["warn", "Derives a rule"],
  unfounded: ["bad", "Leaves an unfounded claim"],
  invalid: ["bad", "Invalid proof"],
};

const DIAGNOSES = {
  wrong_branch: "It took a wrong branch.",
  backtracked: "It found its way back.",
  different_statement: "It ended on a statement that was not asked about.",
  recited: "It recited the context.",
  contradicts_proof: "Its answer contradicts its own proof.",
  right_answer_invalid_proof: "Its answer is right, but its proof is not.",
  leap: "It jumped to the conclusion.",
};
const PLAIN_LABELS = {
  non_atomic: "skips a step",
  faulty_premise: "rests on a wrong step",
  unparseable: "cannot be read",
};

EVIDENCE.set("proofs", proofEvidence);
EVIDENCE.set("variant of problem", (problem) => gradedProof(problem));

function proofEvidence(now, before) {
  const gold = now.gold_steps.map((step) => stepItem("li.step.gold", step, h("span", step.text)));
  return [
    h("p.context", now.context),
    h("p.question", now.query),
    (now.flags ?? []).map((flag) => h("p.warning", `This problem is flagged: ${inWords(flag).toLowerCase()}.`)),
    columns(
      sides(now, before, gradedProof, "The model’s proof"),
      panel(
        "A correct proof",
        h("p.judgement", now.answer_correct === null ? "No answer is asked for." : ["Answer: ", h("b", now.answer)]),
        h("ol.steps", gold),
      ),
    ),
    folded("The reply, word for word", columns(sides(now, before, (record) => verbatim(record.output), "Reply"))),
  ];
}

/** `failed` is the place of the step that failed the proof. A begun reply's steps are "given" or "planted". */
function stepList(steps, failed = null, unfounded = []) {
  const first = steps.findIndex((step) => step.mistake);
  const items = steps.map((step, at) => {
    const [tone, sign] = STEP_MARKS[step.label] ?? ["plain", "–"];
    const marks = [
      at === failed && "This step fails the proof.",
      unfounded.includes(at) && "It is never taken back.",
      at === first && `First mistake: ${step.mistake.replace("non_atomic", "skipped step").replaceAll("_", " ")}.`,
    ].filter(Boolean);
    return stepItem(
      `li.step.${at === failed ? "bad.failed" : at === first && tone === "plain" ? "warn" : tone}.${step.label}`,
      step,
      h("span", step.text),
      h("span.label", h("span", { "aria-hidden": "true" }, sign), " ", PLAIN_LABELS[step.label] ?? step.label.replaceAll("_", " ")),
      (marks.length > 0 || Boolean(step.reason)) &&
        h("span.why", marks.map((mark) => h("b", `${mark} `)), step.reason && step.reason.charAt(0).toUpperCase() + step.reason.slice(1)),
    );
  });
  return h("ol.steps", items);
}

function gradedProof(record) {
  const diagnoses = (record.diagnoses ?? []).map((name) => DIAGNOSES[name] ?? `${inWords(name)}.`);
  const verdict = record.verdict === "strict" && record.unfounded?.length ? "unfounded" : record.verdict;
  const stopsShort = verdict === "invalid" && record.failed_step === null && record.steps.length > 0;
  return [
    h(
      "p.judgement",
      record.steps.length ? badge(...VERDICTS[verdict]) : badge("bad", "No proof"),
      " ",
      record.answer_correct !== null && finalAnswer(record),
      record.finish === "length" && h("span.note", " · stopped at the token limit"),
    ),
    record.steps.length
      ? stepList(record.steps, record.failed_step, record.unfounded)
      : [h("p.note", "The reply holds no step."), verbatim(record.output)],
    stopsShort && h("p.stops-short", "No one step is invalid, but the proof never reaches its conclusion."),
    diagnoses.length > 0 && h("p.note", diagnoses.join(" ")),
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
