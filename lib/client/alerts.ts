import type {
  AlertChannel,
  AlertStatus,
  CreateChannelRequest,
  Delivery,
  UpdateChannelRequest,
} from '@/lib/model/alerts/api';
import type { Thresholds } from '@/lib/model/alerts/thresholds';
import { live, once, type ApiQuery } from './queries';
import { apiUrl, send } from './request';

export function alertStatusQuery(): ApiQuery<AlertStatus> {
  return live(apiUrl(['alerts']));
}

export function channelsQuery(): ApiQuery<AlertChannel[]> {
  return live(apiUrl(['alert-channels']));
}

export function deliveriesQuery(): ApiQuery<Delivery[]> {
  return live(apiUrl(['alerts', 'deliveries']));
}

export function thresholdsQuery(): ApiQuery<Thresholds> {
  return once(apiUrl(['thresholds']));
}

export function createChannel(request: CreateChannelRequest): Promise<AlertChannel> {
  return send('POST', apiUrl(['alert-channels']), request);
}

export function updateChannel(id: string, change: UpdateChannelRequest): Promise<AlertChannel> {
  return send('PATCH', apiUrl(['alert-channels', id]), change);
}

export function deleteChannel(id: string): Promise<void> {
  return send('DELETE', apiUrl(['alert-channels', id]));
}

export function testChannel(id: string): Promise<void> {
  return send('POST', apiUrl(['alert-channels', id, 'test']));
}

export function muteAlerts(minutes: number): Promise<void> {
  return send('PUT', apiUrl(['alerts', 'mute']), { minutes });
}

export function unmuteAlerts(): Promise<void> {
  return send('DELETE', apiUrl(['alerts', 'mute']));
}

export function setHeartbeat(url: string): Promise<void> {
  return send('PUT', apiUrl(['alerts', 'heartbeat']), { url });
}

export function removeHeartbeat(): Promise<void> {
  return send('DELETE', apiUrl(['alerts', 'heartbeat']));
}

export function updateThresholds(change: Partial<Thresholds>): Promise<Thresholds> {
  return send('PATCH', apiUrl(['thresholds']), change);
}
