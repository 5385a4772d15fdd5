const IDENTIFIER = /(\b[a-z]\w*[._]\w+(?:\.\w+)*)/;

/** Words and identifiers in turn, words first. An identifier is lower case, with a dot or an underscore inside. */
export function splitIdentifiers(text: string): string[] {
  return text.split(IDENTIFIER);
}
