import type { ConnectionSettings } from './connection';

/** A destination with its secrets. It never leaves the server. */
export interface DestinationSettings {
  type: 'postgres';
  connection: ConnectionSettings;
  /** Put before each schema's name, so that several sources can share one database. Empty for none. */
  schemaPrefix: string;
}
