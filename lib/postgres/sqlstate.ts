/** The error codes that Tailrace acts on, under the names that Postgres's manual gives them. */
export const SQLSTATE = {
  protocolViolation: '08P01',
  divisionByZero: '22012',
  characterNotInRepertoire: '22021',
  untranslatableCharacter: '22P05',
  uniqueViolation: '23505',
  exclusionViolation: '23P01',
  inFailedSqlTransaction: '25P02',
  invalidSqlStatementName: '26000',
  invalidAuthorizationSpecification: '28000',
  dependentObjectsStillExist: '2BP01',
  insufficientPrivilege: '42501',
  syntaxError: '42601',
  undefinedColumn: '42703',
  undefinedObject: '42704',
  undefinedFunction: '42883',
  undefinedTable: '42P01',
  invalidColumnReference: '42P10',
  /** Also when no WAL sender is free. */
  tooManyConnections: '53300',
  /** No replication slot is free. */
  configurationLimitExceeded: '53400',
  objectNotInPrerequisiteState: '55000',
  objectInUse: '55006',
  lockNotAvailable: '55P03',
  undefinedFile: '58P01',
  internalError: 'XX000',
};
