export function quoteName(name: string): string {
  return `\`${name.replace(/[`\\]/g, '\\$&')}\``;
}

export function quoteText(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}

export function quoteBytes(bytes: Buffer): string {
  return `unhex('${bytes.toString('hex')}')`;
}
