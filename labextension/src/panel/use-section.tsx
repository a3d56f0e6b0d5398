import * as React from 'react';

import { Actions } from '../actions';
import type { IContext } from '../context';
import { fraction } from '../format';
import { Gauge } from '../gauge';
import { LevelIcon } from '../icons';
import type { Level, Processes, Usage } from '../tokens';
import type { Words } from '../words';
import { describeRows, isIdleWithNoTab } from './rows';
import { Section } from './section';
import { ConsumerTable } from './table';

export class UseSection extends Section {
  private readonly actions: Actions;
  private breakdown: Processes | null = null;

  constructor(context: IContext) {
    super(context, context.words.trans.__('In use'));
    this.actions = new Actions(context);
  }

  protected async fetch(): Promise<void> {
    this.breakdown = await this.context.api.processes();
  }

  protected render(): JSX.Element {
    const { monitor, words } = this.context;
    const { usage, connection } = monitor;
    return (
      <>
        {connection !== 'live' && (
          <p className="jp-ResourcePanel-note">{words.connection(connection, usage?.time)}</p>
        )}
        {usage && (
          <Use usage={usage} breakdown={this.breakdown} actions={this.actions} words={words} />
        )}
      </>
    );
  }
}

function Use(props: { usage: Usage; breakdown: Processes | null; actions: Actions; words: Words }) {
  const { usage, breakdown, actions, words } = props;
  const { trans, format } = words;
  const { memory, cpu, gpus } = usage;
  const [pointing, setPointing] = React.useState(false);
  const [tabbing, setTabbing] = React.useState(false);
  const steady = pointing || tabbing;

  // Lines that come and go above the table would move its rows too.
  const memoryNotes = React.useRef<string[]>([]);
  if (!steady) {
    memoryNotes.current = [words.memoryLimit(memory), ...words.memoryCaveats(memory)];
  }
  // The breakdown's own total, so that the rows add up to the headline at every moment.
  const used = breakdown ? breakdown.memory_used : memory.used;
  const shutDownIdle = actions.shutDownAll(
    trans.__('Shut down idle kernels with no tab'),
    isIdleWithNoTab,
  );
  return (
    <>
      <Headline
        name={trans.__('Memory')}
        figures={format.bytesOfInWords(used, memory.limit)}
        aside={words.forecast(memory)}
        level={memory.level}
        fraction={fraction(used, memory.limit)}
        notes={memoryNotes.current}
        words={words}
      />
      <div
        onPointerEnter={event => setPointing(event.pointerType !== 'touch')}
        onPointerLeave={() => setPointing(false)}
        onFocus={event => setTabbing(event.target.matches(':focus-visible'))}
        onBlur={() => setTabbing(false)}
      >
        {breakdown && (
          <ConsumerTable
            rows={describeRows(breakdown.consumers, usage, words)}
            processes={breakdown.processes}

            steady={steady}
            rowActions={({ consumer, name }) => actions.for(consumer, name)}
            processActions={process => actions.forProcess(process, breakdown)}
            words={words}
          />
        )}
      </div>
      {usage.kernels.some(isIdleWithNoTab) && (
        <button type="button" className="jp-ResourceButton" onClick={shutDownIdle.run}>
          {shutDownIdle.label}
        </button>
      )}
      <Headline
        name={trans.__('CPU')}
        figures={words.cpuUse(cpu)}
        level={cpu.level}
        fraction={fraction(cpu.used, cpu.limit)}
        notes={[words.cpuLimit(cpu), words.throttling(cpu)]}
        words={words}
      />
      {gpus.map(gpu => (
        <Headline
          key={gpu.index}
          name={words.gpuName(gpu)}
          figures={words.gpuUse(gpu)}
          level={gpu.level}
          fraction={fraction(gpu.memory_used, gpu.memory_total)}
          notes={[]}
          words={words}
        />
      ))}
      {usage.problems.map(({ source, message }) => (
        <p className="jp-ResourcePanel-note" key={source + message}>{`${source}: ${message}`}</p>
      ))}
    </>
  );
}

interface IHeadlineProps {
  name: string;
  figures: string;
  aside?: string;
  level: Level;
  fraction: number;
  notes: string[];
  words: Words;
}

function Headline({ name, figures, aside, level, fraction, notes, words }: IHeadlineProps) {
  return (
    <div className="jp-ResourceHeadline" data-level={level}>
      <div className="jp-ResourceHeadline-line">
        {level !== 'ok' && (
          <span role="img" aria-label={words.level(level)}>
            <LevelIcon level={level} />
          </span>
        )}
        <strong title={name}>{name}</strong>
        <span className="jp-ResourceHeadline-figures">{figures}</span>
      </div>
      <div className="jp-ResourceHeadline-gauge">
        <Gauge fraction={fraction} />
        {aside && <em>{aside}</em>}
      </div>
      {notes.filter(Boolean).map(note => (
        <p className="jp-ResourcePanel-note" key={note}>
          {note}
        </p>
      ))}
    </div>
  );
}
