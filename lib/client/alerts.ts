import { live, once } from './queries';
import { action } from './request';

export const alertStatusQuery = live('/v1/alerts');
export const deliveriesQuery = live('/v1/alerts/deliveries');
export const muteAlerts = action('PUT', '/v1/alerts/mute');
export const unmuteAlerts = action('DELETE', '/v1/alerts/mute');
export const createSilence = action('POST', '/v1/alerts/silences');
export const endSilence = action('DELETE', '/v1/alerts/silences/[id]');
export const setHeartbeat = action('PUT', '/v1/alerts/heartbeat');
export const removeHeartbeat = action('DELETE', '/v1/alerts/heartbeat');

export const channelsQuery = live('/v1/alert-channels');
export const createChannel = action('POST', '/v1/alert-channels');
export const updateChannel = action('PATCH', '/v1/alert-channels/[id]');
export const deleteChannel = action('DELETE', '/v1/alert-channels/[id]');
export const testChannel = action('POST', '/v1/alert-channels/[id]/test');

export const thresholdsQuery = once('/v1/thresholds');
export const updateThresholds = action('PATCH', '/v1/thresholds');
