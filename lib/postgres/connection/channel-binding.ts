import type pg from 'pg';

export class UnboundSignIn extends Error {
  constructor() {
    super('The server did not authenticate with channel binding.');
  }
}

/** `pg` only prefers channel binding. Requiring it is what shows up a server in the middle, before it has the password. */
export class ChannelBinding {
  private isOffered = false;
  private isProven = false;

  /** Before the client connects, so that these listeners run ahead of its own. */
  watch({ connection }: pg.Client): void {
    connection.on('authenticationSASL', ({ mechanisms }: { mechanisms: string[] }) => {
      this.isOffered = 'encrypted' in connection.stream && mechanisms.includes('SCRAM-SHA-256-PLUS');
    });
    for (const weaker of ['authenticationCleartextPassword', 'authenticationMD5Password']) {
      connection.on(weaker, () => (this.isOffered = false));
    }
    // `pg` checks the server's signature in this message, and fails the connection over a wrong one.
    connection.on('authenticationSASLFinal', () => (this.isProven = this.isOffered));
  }

  assertOffered(): void {
    if (!this.isOffered) throw new UnboundSignIn();
  }

  assertProven(): void {
    if (!this.isProven) throw new UnboundSignIn();
  }
}
