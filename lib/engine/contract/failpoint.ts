import { channel } from 'node:diagnostics_channel';

const failpoints = channel('tailrace:failpoint');

/** Marks a moment between two durable steps of a cascade. Tests listen, and kill the process there. */
export function failpoint(name: 'cascade-written' | 'cascade-committed'): void {
  failpoints.publish(name);
}
