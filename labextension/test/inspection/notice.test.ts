import { Notification } from '@jupyterlab/apputils';
import { expect, test, vi } from 'vitest';

import { Notice } from '../../src/inspection/notice';

vi.mock('@jupyterlab/apputils', () => ({
  Notification: { emit: vi.fn(() => 'toast'), update: vi.fn(() => true) },
}));

test('the result of slow work replaces the message of progress, once that is drawn', async () => {
  vi.useFakeTimers();
  const notice = new Notice();
  const work = new Promise(resolve => setTimeout(resolve, 800));
  void notice.during(work, 'Freeing').then(() => notice.finish('Freed', 'success'));
  await vi.advanceTimersByTimeAsync(1500);
  expect(Notification.update).not.toHaveBeenCalled();
  document.body.innerHTML = '<div id="toast"></div>';
  await vi.advanceTimersByTimeAsync(200);
  expect(Notification.emit).toHaveBeenCalledOnce();
  expect(Notification.update).toHaveBeenCalledWith(expect.objectContaining({ message: 'Freed' }));
  vi.useRealTimers();
});
