import type { SourceObservation } from './observe-sources';

/**
 * Standbys and slots belong to a server, and several sources may be on one. Each is listed under the source of its
 * own database, or else under the oldest source that can see all about it.
 */
export function homeSourceId(
  all: SourceObservation[],
  serverKey: string,
  database: string | null | undefined,
): string | undefined {
  const neighbours = all
    .filter(({ reading }) => reading?.serverKey === serverKey)
    .sort(
      (a, b) =>
        Number(b.reading?.canMonitor) - Number(a.reading?.canMonitor) ||
        a.source.createdAt.getTime() - b.source.createdAt.getTime(),
    );
  return (neighbours.find(({ reading }) => reading?.database === database) ?? neighbours[0])?.source.id;
}
