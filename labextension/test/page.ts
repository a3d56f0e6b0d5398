import { vi } from 'vitest';

export const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

export function setHidden(hidden: boolean) {
  Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
  document.dispatchEvent(new Event('visibilitychange'));
}
