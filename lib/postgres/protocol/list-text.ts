/** Where the quoted element that opens at `start` closes, or -1. */
function closingQuote(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === '"') return at;
    if (text[at] === '\\') at++;
  }
  return -1;
}

/**
 * The elements of an array as Postgres prints it. Undefined unless it is a plain list: one dimension, numbered from
 * one, and separated by commas.
 */
export function parseListText(text: string): (string | null)[] | undefined {
  if (text === '{}') return [];
  if (!text.startsWith('{') || !text.endsWith('}')) return undefined;
  const elements: (string | null)[] = [];
  const last = text.length - 1;
  for (let at = 1; ; at++) {
    if (text[at] === '"') {
      const end = closingQuote(text, at);
      if (end < 0) return undefined;
      elements.push(text.slice(at + 1, end).replace(/\\(.)/gs, '$1'));
      at = end + 1;
    } else {
      const comma = text.indexOf(',', at);
      const element = text.slice(at, comma < 0 ? last : comma);
      if (element === '' || /[{}"\\]/.test(element)) return undefined;
      elements.push(element === 'NULL' ? null : element);
      at += element.length;
    }
    if (at === last) return elements;
    if (text[at] !== ',') return undefined;
  }
}
