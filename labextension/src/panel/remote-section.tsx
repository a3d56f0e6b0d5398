import * as React from 'react';

import { Headline } from '../components/headline';
import { Note, Problems } from '../components/notes';
import { Section } from '../components/section';
import type { IContext } from '../model/context';
import type { IRemoteKernel } from '../model/remote/kernels';
import { explainAge, howToMeasure } from '../model/remote/sentences';
import { linesOf } from '../resources/list';
import type { Words } from '../text/words';

/** Shows each remote kernel's use against its own limits. */
export class RemoteSection extends Section {
  constructor(context: IContext) {
    super(context, context.words.trans.__('Remote kernels'));
    context.remote.changed.connect(this.refresh, this);
  }

  applies(): boolean {
    return this.context.remote.all().length > 0;
  }

  protected render(): JSX.Element {
    const words = this.context.words.forRemote();
    const kernels = this.context.remote
      .all()
      .sort((a, b) => Number(!a.reading) - Number(!b.reading));
    return (
      <>
        {kernels.map(each => (
          <Kernel key={each.kernel.id} {...each} words={words} />
        ))}
        {kernels.some(({ reading }) => !reading) && <Note>{howToMeasure(words)}</Note>}
      </>
    );
  }
}

function Kernel({ kernel, reading, words }: IRemoteKernel & { words: Words }): JSX.Element {
  const age = reading && explainAge(reading, words);
  return (
    <div className="jp-ResourceRemote">
      <div className="jp-ResourceHeadline-line">
        <strong title={kernel.paths.join('\n')}>{words.kernel(kernel)}</strong>
        {!reading && (
          <span className="jp-ResourceHeadline-figures">{words.trans.__('not measured')}</span>
        )}
      </div>
      {reading && (
        <>
          <Note>{age}</Note>
          {linesOf(reading, words).map((line, index) => (
            <Headline key={index} line={line} words={words} />
          ))}
          <Problems problems={reading.problems} words={words} />
        </>
      )}
    </div>
  );
}
