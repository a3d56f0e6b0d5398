import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel } from '@jupyterlab/services';

/** Passes on the messages between a notebook and its current kernel, until the notebook closes. */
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
