import * as React from 'react';

import { Actions } from '../actions';
import { ActionButton } from '../components/button';
import { Headline } from '../components/headline';
import { Note, Problems } from '../components/notes';
import { Section } from '../components/section';
import type { IContext } from '../model/context';
import { isCodeForbidden } from '../model/inspectable';
import { explainAge, type IRemoteKernel, remoteKernels } from '../model/remote';
import { linesOf } from '../resources/list';

/** Shows each remote kernel's use against its own limits. */
export class RemoteSection extends Section {
  /** The kernels that were busy when they were to be measured. */
  private readonly postponed = new Set<string>();

  constructor(context: IContext) {
    super(context, context.words.trans.__('Remote kernels'));
  }

  applies(): boolean {
    return remoteKernels(this.context).length > 0;
  }

  protected render(): JSX.Element {
    return <>{remoteKernels(this.context).map(each => this.renderKernel(each))}</>;
  }

  private renderKernel(remote: IRemoteKernel): JSX.Element {
    const words = this.context.words.forRemote();
    const { kernel, reading } = remote;
    if (reading) {
      this.postponed.delete(kernel.id);
    }
    return (
      <div key={kernel.id} className="jp-ResourceRemote">
        <div className="jp-ResourceHeadline-line">
          <strong title={kernel.paths.join('\n')}>{words.kernel(kernel)}</strong>
          {!reading && this.renderOffer(remote)}
        </div>
        {reading && (
          <>
            <Note>{explainAge(remote, words)}</Note>
            {linesOf(reading, words).map((line, index) => (
              <Headline key={index} line={line} words={words} />
            ))}
            <Problems problems={reading.problems} words={words} />
          </>
        )}
      </div>
    );
  }

  private renderOffer({ kernel }: IRemoteKernel): JSX.Element {
    const { api, words } = this.context;
    const { trans } = words;
    if (this.postponed.has(kernel.id) || isCodeForbidden(this.context)) {
      return (
        <span className="jp-ResourceHeadline-figures">
          {this.postponed.has(kernel.id)
            ? trans.__('measured from its next cell')
            : trans.__('not measured')}
        </span>
      );
    }
    const measure = new Actions(this.context).action('measure', trans.__('Measure'), async () => {
      if (!(await api.measure(kernel.id)).started) {
        this.postponed.add(kernel.id);
        this.update();
      }
    });
    return (
      <ActionButton action={measure} aria-label={`${measure.label}: ${words.kernel(kernel)}`} />
    );
  }
}
