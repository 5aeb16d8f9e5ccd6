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
      : plainEvidence(now, comparable),
    folded("The whole record", verbatim(JSON.stringify({ ...now, plain: undefined, marked_replies: undefined }, null, 2))),
    h("p.note.reading", link, h("span", "To print it in a terminal, with a command that reruns it: ", h("code.typed", show))),
  );
  markReplies(evidence, [now, comparable]);
  return evidence;
}

/** Redraws each reply that loops or gives up its answer, wherever its check drew it, or else on top. */
function markReplies(evidence, [now, before]) {
  const blocks = [...evidence.querySelectorAll("pre.verbatim")];
  for (const record of [before, now]) {
    for (const { reply, parts } of record?.marked_replies ?? []) {
      const whole = visible(replyText(record, reply));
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
  const moved = ["lost", "gained"].filter((way) => kind[way].length);
  return [
    kind.change === "same" && h("p.note", "The baseline got the same reply."),
    moved.length > 0 && h("p.note", moved.map((way) => `${way === "lost" ? "Worse" : "Better"} than in the baseline on ${kind[way].join(", ")}. `)),
    before && !shown && h("p.note", "Baseline: ", statusBadge(before.status), " ", before.explanation),
  ];
}

/** Each prompt once, with the baseline's reply beside this run's, and then the record's other fields. */
function plainEvidence(now, before) {
  const { plain = [], exchanges, failure, ...record } = now;
  const shown = plain.flatMap(Object.values);
  const fields = Object.entries(record).filter(([key, value]) => value !== null && !NOT_FIELDS.has(key) && !shown.includes(value));
  const asked = ({ prompt, context, question }) => prompt || `${context}\n\n${question}`.trim();
  const turns = (plain.length >= (before?.plain?.length ?? 0) ? plain : before.plain).map((turn, at) => {
    const old = before?.plain?.[at];
    const reply = (side) => {
      const own = side.plain?.[at];
      return own ? [own.grades.map((line) => h("p.judgement", line)), verbatim(own.reply)] : h("p.note", "This was not asked.");
    };
    return [
      panel(turn.prompt ? "Prompt" : "Question", verbatim(asked(turn)), turn.expected && h("p.note", "Right answer: ", h("b", turn.expected))),
      old?.prompt && turn.prompt && old.prompt !== turn.prompt && folded("The baseline’s prompt differs", verbatim(old.prompt)),
      columns(sides(now, before, reply, "Reply")),
    ];
  });
  return [
    !plain.some(({ grades }) => grades.includes(now.explanation)) && verbatim(now.explanation),
    failure && panel("Failure", verbatim(failure)),
    turns,
    now.graded && !plain.length && h("p.note", "The model was not called."),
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
