import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from 'node:crypto';
import { getConfig } from './config';

const VERSION = 'v1';
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** What `encryptSecret` gives, as a regular expression for Postgres. The nonce and the tag alone take 38 characters. */
export const SEALED_PATTERN = `${VERSION}\\.[A-Za-z0-9_-]{38,}`;

const cipherKeys = new Map<string, Buffer>();

/** The key may be a passphrase, so it is stretched, once. */
function cipherKey(secretKey: string): Buffer {
  const key = cipherKeys.get(secretKey) ?? scryptSync(secretKey, 'tailrace', 32);
  cipherKeys.set(secretKey, key);
  return key;
}

/** 256 random bits, safe in a URL and selected whole by a double click. */
export function generateSecret(): string {
  return randomBytes(32).toString('hex');
}

export function encryptSecret(plain: string, secretKey = getConfig().secretKey): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, cipherKey(secretKey), nonce);
  const body = Buffer.concat([cipher.update(plain, 'utf8'), cipher.final()]);
  return `${VERSION}.${Buffer.concat([nonce, cipher.getAuthTag(), body]).toString('base64url')}`;
}

/** Throws if the text was encrypted with another key, or changed since. */
export function decryptSecret(encrypted: string, secretKey = getConfig().secretKey): string {
  const bytes = Buffer.from(encrypted.slice(VERSION.length + 1), 'base64url');
  try {
    const nonce = bytes.subarray(0, NONCE_BYTES);
    const decipher = createDecipheriv(CIPHER, cipherKey(secretKey), nonce, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch (cause) {
    throw new Error('A stored secret cannot be decrypted: it was encrypted with another key, or is damaged.', {
      cause,
    });
  }
}

export function isKeyOf(encrypted: string, secretKey: string): boolean {
  try {
    decryptSecret(encrypted, secretKey);
    return true;
  } catch {
    return false;
  }
}
