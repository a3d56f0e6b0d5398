import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel } from '@jupyterlab/services';

/** Hears what a notebook exchanges with whichever kernel it has, for as long as it is open. */
export function listenToKernel(
  panel: NotebookPanel,
  onMessage: (kernel: Kernel.IKernelConnection, message: Kernel.IAnyMessageArgs) => void,
): void {
  const { sessionContext } = panel;
  sessionContext.session?.kernel?.anyMessage.connect(onMessage, panel);
  sessionContext.kernelChanged.connect((_, { oldValue, newValue }) => {
    oldValue?.anyMessage.disconnect(onMessage, panel);
    newValue?.anyMessage.connect(onMessage, panel);
  }, panel);
}

export function kernelIn(panel: NotebookPanel | null | undefined): string | undefined {
  return panel?.sessionContext.session?.kernel?.id;
}
