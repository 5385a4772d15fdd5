const BLOCK = /-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g;

/** Against the public authorities, and with no host name, anybody's certificate would pass. */
export const VERIFY_CA_NEEDS_CERTIFICATE =
  'The SSL mode verify-ca needs a CA certificate. Paste one, or use verify-full for a public authority.';

/** The certificates in pasted text, as clean PEM. Line ends, escaped or lost on the way, and text around are ignored. */
export function extractCertificates(pasted: string): string[] {
  return [...pasted.matchAll(BLOCK)].map(([, body = '']) => {
    const lines = body.replace(/\\+[rn]|[^A-Za-z0-9+/=]/g, '').match(/.{1,64}/g) ?? [];
    return ['-----BEGIN CERTIFICATE-----', ...lines, '-----END CERTIFICATE-----', ''].join('\n');
  });
}

/** What is wrong with a pasted authority, as far as its text shows. Blank text stands for none. */
export function certificateProblem(pasted: string): string | undefined {
  if (pasted.trim() === '') return undefined;
  if (pasted.includes('PRIVATE KEY-----')) return "This holds a private key. Paste only the authority's certificate.";
  const begun = pasted.split('-----BEGIN CERTIFICATE-----').length - 1;
  if (begun === 0) return "This is not a certificate. Paste the file's text, from -----BEGIN CERTIFICATE----- on.";
  if (extractCertificates(pasted).length === begun) return undefined;
  return 'The certificate is cut short. Paste all of it, up to -----END CERTIFICATE-----.';
}
