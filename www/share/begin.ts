import { IS_SINGLE_FILE } from '../core/modules';
import { IS_SERVED } from '../core/served';
import { open, openServed } from '../state/session';
import { heldSnapshot } from './html';

/** Opens what the page came with, and lets a hosted page work offline. */
export async function begin(): Promise<void> {
  if (IS_SERVED) return openServed();
  // Browsers offer no service worker without HTTPS, and may refuse one. The page then only needs its host.
  if (import.meta.env.PROD && !IS_SINGLE_FILE) navigator.serviceWorker?.register('offline.js').catch(() => undefined);
  const snapshot = await heldSnapshot();
  if (snapshot) await open(snapshot);
}
