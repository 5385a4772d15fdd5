// What a user enters for a URL that Tailrace is to call.
import { z } from 'zod';
import { unquote } from '../pasted-text';

export const urlSchema = z
  .string()
  .max(2048, 'Use at most 2,048 characters.')
  .overwrite(unquote)
  .min(1, 'Enter the URL.')
  .refine((text) => /^https?:\/\//i.test(text), 'Begin the URL with https:// or http://.')
  .refine((text) => !/\s/.test(text), 'A URL holds no spaces or line breaks. Paste the URL alone.')
  .refine((text) => URL.canParse(text), 'This is not a valid URL.');

export const SIGNING_SECRET_PREFIX = 'whsec_';

export function generateSigningSecret(): string {
  return SIGNING_SECRET_PREFIX + btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));
}

function isSigningSecret(text: string): boolean {
  const base64 = text.slice(SIGNING_SECRET_PREFIX.length);
  if (!text.startsWith(SIGNING_SECRET_PREFIX) || !z.base64().safeParse(base64).success) return false;
  const bytes = atob(base64).length;
  return bytes >= 24 && bytes <= 64;
}

export const signingSecretSchema = z
  .string()
  .max(200)
  .overwrite(unquote)
  .refine(isSigningSecret, `A signing secret is ${SIGNING_SECRET_PREFIX} followed by 24 to 64 random bytes in base64.`);
