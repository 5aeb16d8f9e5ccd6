// Reads what payload.py packed.

const MOST_CHUNKS_KEPT = 8;
const chunks = new Map();
// Each filter by its name, with its title and the labels of its values.
const FACETS = new Map();

async function unpack(id) {
  const binary = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  return JSON.parse(await new Response(stream).text());
}

async function loadIndex() {
  const { chunk, kinds, rows, facets } = await unpack("case-index");
  for (const [name, facet] of Object.entries(facets)) FACETS.set(name, facet);
  const cases = rows.map(([kind, id, title, explanation], at) => ({
    at,
    kind,
    id: id.toWellFormed?.() ?? id, // as an address would spell it
    title,
    explanation,
    replies: "",
    searched: null,
  }));
  return { chunk, kinds, cases, hasReplies: false };
}

/** Gives every case its replies, for searching. That reads all the records, so it waits for the first search. */
function loadReplies(index) {
  const load = async () => {
    for (let start = 0; start < index.cases.length; start += index.chunk) {
      (await unpack(`case-chunk-${start / index.chunk}`)).forEach(({ now }, at) => {
        const texts = now.replies?.map?.((_, reply) => replyText(now, reply)) ?? now.plain?.map(({ reply }) => reply) ?? [];
        // A long question is cut short in the list.
        Object.assign(index.cases[start + at], { replies: [now.question, ...texts].join("\n"), searched: null });
      });
    }
    index.hasReplies = true;
  };
  return (index.loading ??= load());
}

/** A record holds a reply's text, or says where among its fields that is. */
function replyText(record, reply) {
  const { at, text } = record.replies[reply] ?? {};
  return text ?? at?.reduce?.((value, key) => value?.[key], { ...record, ...record.own_fields });
}

/** A case's record as `now`, and the baseline's as `before` where that differs. */
async function loadEvidence(index, item) {
  const number = Math.floor(item.at / index.chunk);
  if (!chunks.has(number)) {
    if (chunks.size >= MOST_CHUNKS_KEPT) chunks.delete(chunks.keys().next().value);
    chunks.set(number, unpack(`case-chunk-${number}`));
  }
  return (await chunks.get(number))[item.at % index.chunk];
}
