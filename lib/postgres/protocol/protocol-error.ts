import { DiagnosedError } from '@/lib/model/failure';

export class ProtocolError extends DiagnosedError {
  constructor(what: string) {
    super({
      code: 'protocol_error',
      summary: `The source sent a replication message that Tailrace cannot read: ${what}.`,
      hint: 'Check that nothing between Tailrace and the source alters the connection.',
    });
  }
}
