import { formatHost } from '@/lib/model/format';
import type { ConnectionAddress } from '@/lib/model/sources/connection';
import { listHosts } from '@/lib/model/sources/connection-hosts';

/** In libpq's form. It names no user, as the application has a role of its own. */
export function connectionUrl(address: ConnectionAddress): string {
  const hosts = listHosts(address).map(({ host, port }) =>
    formatHost({ host: host.startsWith('/') ? encodeURIComponent(host) : host, port }),
  );
  const options = [
    address.sslMode !== 'prefer' && `sslmode=${address.sslMode}`,
    hosts.length > 1 && 'target_session_attrs=read-write',
  ].filter(Boolean);
  return `postgresql://${hosts.join(',')}/${encodeURIComponent(address.database)}${options.length > 0 ? `?${options.join('&')}` : ''}`;
}
