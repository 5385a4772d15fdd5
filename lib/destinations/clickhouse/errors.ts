import { ClickHouseError } from '@clickhouse/client';
import { DestinationDown } from '@/lib/engine/contract/errors';
import { DiagnosedError } from '@/lib/model/failure';
import { diagnose, errorCode } from '@/lib/postgres/connection/diagnose';

interface Advice {
  kind: string;
  /** Completes "ClickHouse …". */
  problem: string;
  hint: string;
  /** Whom it concerns: every table, one table for the time being, or one table until somebody acts. */
  reach: 'server' | 'passing' | 'table';
}

/** A table's trouble that waiting can cure. */
export class PassingTrouble extends DiagnosedError {}

const ADVICE: [names: string[], advice: Advice][] = [
  [
    ['AUTHENTICATION_FAILED', 'REQUIRED_PASSWORD', 'WRONG_PASSWORD', 'UNKNOWN_USER', 'IP_ADDRESS_NOT_ALLOWED'],
    {
      kind: 'password_refused',
      problem: 'refused the user or password',
      hint: 'Enter the current password, and check that the user may connect from this host.',
      reach: 'server',
    },
  ],
  [
    ['ACCESS_DENIED'],
    {
      kind: 'permission_denied',
      problem: 'denied permission',
      hint: "Grant the missing privilege to Tailrace's user.",
      reach: 'server',
    },
  ],
  [
    ['READONLY', 'QUERY_IS_PROHIBITED', 'SETTING_CONSTRAINT_VIOLATION'],
    {
      kind: 'read_only',
      problem: 'does not let this user write or change settings',
      hint: 'Give the user a profile with readonly = 0, allow_ddl = 1 and no constraint on the setting named.',
      reach: 'server',
    },
  ],
  [
    ['UNKNOWN_SETTING'],
    { kind: 'too_old', problem: 'is too old', hint: 'Upgrade it to 25.3 or later.', reach: 'server' },
  ],
  [
    ['UNKNOWN_DATABASE'],
    {
      kind: 'database_missing',
      problem: 'has no such database',
      hint: 'Tailrace makes it again when it reconnects, and copies every table.',
      reach: 'server',
    },
  ],
  [
    ['NOT_ENOUGH_SPACE', 'CANNOT_WRITE_TO_FILE_DESCRIPTOR', 'CANNOT_FSYNC', 'CANNOT_OPEN_FILE'],
    { kind: 'disk_full', problem: 'cannot write to its disk', hint: 'Check the free space there.', reach: 'server' },
  ],
  [
    ['TOO_MANY_SIMULTANEOUS_QUERIES', 'QUOTA_EXCEEDED', 'CANNOT_SCHEDULE_TASK', 'SERVER_OVERLOADED'],
    {
      kind: 'overloaded',
      problem: 'is taking no more queries',
      hint: "Lighten its load, or raise the user's limits.",
      reach: 'server',
    },
  ],
  [
    [
      'TABLE_IS_READ_ONLY',
      'KEEPER_EXCEPTION',
      'NO_ZOOKEEPER',
      'UNKNOWN_STATUS_OF_INSERT',
      'NETWORK_ERROR',
      'SOCKET_TIMEOUT',
      'S3_ERROR',
      'ABORTED',
      'CANNOT_READ_ALL_DATA',
      'UNEXPECTED_END_OF_FILE',
    ],
    {
      kind: 'unavailable',
      problem: 'could not finish a request',
      hint: 'Check that it is running, and its links to Tailrace, Keeper and its storage.',
      reach: 'server',
    },
  ],
  [
    ['MEMORY_LIMIT_EXCEEDED'],
    {
      kind: 'out_of_memory',
      problem: 'ran out of memory',
      hint: "Lighten its load, or raise the user's max_memory_usage.",
      reach: 'passing',
    },
  ],
  [
    ['TOO_MANY_PARTS', 'TOO_MANY_MUTATIONS'],
    {
      kind: 'overloaded',
      problem: 'is merging more slowly than it is written to',
      hint: 'Raise Batch wait time, and check that merges are running.',
      reach: 'passing',
    },
  ],
  [
    ['TIMEOUT_EXCEEDED', 'DEADLOCK_AVOIDED', 'QUERY_WAS_CANCELLED', 'UNFINISHED', 'CANNOT_ASSIGN_ALTER'],
    {
      kind: 'interrupted',
      problem: 'cut a query short',
      hint: "Check the user's max_execution_time, and for long queries on the table.",
      reach: 'passing',
    },
  ],
  [
    ['VIOLATED_CONSTRAINT'],
    { kind: 'rejected', problem: 'rejected a row', hint: 'Drop the constraint that was added there.', reach: 'table' },
  ],
];

const UNEXPECTED: Advice = {
  kind: 'error',
  problem: 'reported an error',
  hint: 'See its own log, and check any materialized view that reads the table.',
  reach: 'table',
};

function explainAnswer(error: ClickHouseError): DiagnosedError {
  const name = error.type ?? error.code;
  const { kind, problem, hint, reach } = ADVICE.find(([names]) => names.includes(name))?.[1] ?? UNEXPECTED;
  const Explained = { server: DestinationDown, passing: PassingTrouble, table: DiagnosedError }[reach];
  const summary = `ClickHouse ${problem} (${name}).`;
  return new Explained({ code: `destination_${kind}`, summary, detail: `It said: ${error.message.trim()}`, hint });
}

/** Turns what a request threw into an error of the destination contract. */
export function explainFailure(error: unknown): DiagnosedError {
  if (error instanceof ClickHouseError) return explainAnswer(error);
  const message = error instanceof Error ? error.message : '';
  if (/^(Timeout error|The operation was aborted due to timeout)/.test(message)) {
    const hint = 'Check the URL, the load on the server, and any firewall in between.';
    return new DestinationDown({
      code: 'destination_unreachable',
      summary: 'ClickHouse did not answer in time.',
      hint,
    });
  }
  const { details } = diagnose(error, 'destination');
  if (details.code === 'destination_certificate') {
    const hint = 'Use a host name that the certificate lists, and name a private authority in NODE_EXTRA_CA_CERTS.';
    return new DestinationDown({ ...details, hint });
  }
  if (errorCode(error) === 'ECONNREFUSED') {
    const hint =
      'Nothing listens at that host and port. Check both, that ClickHouse is running, and its listen_host and its http_port or https_port.';
    return new DestinationDown({ ...details, hint });
  }
  if (errorCode(error) !== undefined && details.code === 'destination_unreachable') return new DestinationDown(details);
  // The answer is left out, as whatever sent it may have echoed the request and its password.
  return new DestinationDown({
    code: 'destination_unreachable',
    summary: "The destination did not answer as ClickHouse's HTTP interface does.",
    hint: 'Check the URL: usually http:// with port 8123 or https:// with 8443, never 9000 or 9440. Check any proxy in between.',
  });
}
