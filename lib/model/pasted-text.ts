const QUOTES = ['""', "''", '``', '“”', '‘’'];

/** Without the spaces and the quotes that come along from a chat, a shell or a document. */
export function unquote(pasted: string): string {
  const text = pasted.trim();
  const ends = text.length > 1 ? text.slice(0, 1) + text.slice(-1) : '';
  const isWrapped = QUOTES.includes(ends) || (ends === '<>' && text.includes('://'));
  return isWrapped ? text.slice(1, -1).trim() : text;
}
