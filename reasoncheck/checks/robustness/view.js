// A variant: the original beside each way that it was asked, with the changed words marked.

EVIDENCE.set("robustness", variantEvidence);

function variantEvidence(now, before) {
  const askings = (record) => [record.original, ...record.changed];
  // The script of the original's own check may say how to draw one reply.
  const reply = EVIDENCE.get(`variant of ${now.of}`) ?? plainReply;
  const panels = askings(now).map((asking, at) => {
    // The two orders are compared with each other, and all else with the original.
    const paired = now.changed[0].role === "forward" && at > 0 ? now.changed[2 - at] : now.original;
    const other = at === 0 && now.changed.length === 1 ? now.changed[0] : paired;
    const name = asking.role === "changed" ? `Variant: ${now.variant}` : inWords(asking.role);
    const old = before && askings(before)[at];
    return panel(
      [name, " ", old && [statusBadge(old.status), " → "], statusBadge(asking.status)],
      typeof asking.context === "string" && asking.context &&
        h("p.context", { style: "white-space:pre-line;max-height:none" }, withChanges(asking.context, other.context ?? "")),
      asking.asked.map((question, side) => [
        h("p.question", { style: "white-space:pre-line" }, h("b", withChanges(question, other.asked[side]))),
        old ? columns(panel("Baseline", reply(old, side)), panel("This run", reply(asking, side))) : reply(asking, side),
      ]),
    );
  });
  return before ? h("div.stack", panels) : columns(panels);
}

function plainReply(asking) {
  return [typeof asking.output === "string" && verbatim(asking.output), h("p.judgement", asking.explanation)];
}

PROMPT_NAMES.set("robustness", (record) =>
  [record.original, ...record.changed].flatMap((asking) =>
    asking.asked.map((_, side) => inWords(asking.role) + (side ? ", flipped question" : "")),
  ),
);
