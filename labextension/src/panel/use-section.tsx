import * as React from 'react';

import { Actions } from '../actions';
import { ActionButton } from '../components/button';
import { Headline } from '../components/headline';
import { Help } from '../components/help';
import { Note, Problems } from '../components/notes';
import { Section } from '../components/section';
import type { IContext } from '../model/context';
import { kernelOf, openWidgets } from '../model/open-widgets';
import { linesOf, resourcesIn } from '../resources/list';
import type { ILine } from '../resources/resource';
import type { KernelUsage, Processes, Usage } from '../tokens';
import { useSteadiness } from './hold-still';
import { contentsOf, OpenedRows } from './opened-rows';
import { describeRows, isIdleWithNoTab } from './rows';
import { ConsumerTable } from './table';

/** How far the list may fall behind the totals, beyond one refresh, before its age is shown. */
const SLACK_SECONDS = 3;

/** What to scroll to: a resource's line, given its key, or a kernel's row. */
export interface IPlace {
  resource?: string;
  kernelId?: string;
}

export class UseSection extends Section {
  protected readonly part = 'processes';
  private readonly actions: Actions;
  private breakdown: Processes | null = null;
  private wanted: IPlace | null = null;
  private readonly opened: OpenedRows;

  constructor(context: IContext) {
    super(context, context.words.trans.__('In use'));
    this.actions = new Actions(context);
    this.opened = new OpenedRows(context, () => this.update());
  }

  reveal(place: IPlace): void {
    this.wanted = place;
    if (place.kernelId) {
      this.opened.openKernel(place.kernelId);
    }
    this.update();
  }

  protected async fetch(): Promise<void> {
    const { api, monitor } = this.context;
    this.breakdown = monitor.pushed.processes ?? (await api.processes());
  }

  protected render(): JSX.Element {
    const { breakdown, failed, wanted, opened, actions, context } = this;
    const { monitor, words } = context;
    const { usage, connection } = monitor;
    return (
      <>
        <Note>{words.connection(connection, usage?.time)}</Note>
        {usage && <Use {...{ usage, breakdown, failed, wanted, opened, actions, context }} />}
      </>
    );
  }
}

interface IUseProps {
  usage: Usage;
  breakdown: Processes | null;
  failed: boolean;
  wanted: IPlace | null;
  opened: OpenedRows;
  actions: Actions;
  context: IContext;
}

function Use({ usage, breakdown, failed, wanted, opened, actions, context }: IUseProps) {
  const { app, settings, words } = context;
  const { trans, format } = words;
  const { steady, table, onFocus } = useSteadiness();
  const root = React.useRef<HTMLDivElement>(null);
  // This runs again when the table arrives, because the table pushes the later lines down.
  React.useEffect(() => {
    const lines = [...(root.current?.querySelectorAll<HTMLElement>('[data-resource]') ?? [])];
    const line = lines.find(each => each.dataset.resource === wanted?.resource);
    const kernel = `[data-kind=kernel][data-kernel="${CSS.escape(wanted?.kernelId ?? '')}"]`;
    (line ?? root.current?.querySelector(kernel))?.scrollIntoView({ block: 'nearest' });
  }, [wanted, breakdown === null]);

  const behind = usage.time - (breakdown?.time ?? usage.time);
  const age =
    behind > settings.current.refreshSeconds + SLACK_SECONDS ? format.roughly(behind) : '';
  const [memory, ...rest] = linesOf(usage, words) as [ILine, ...ReturnType<typeof linesOf>];
  const others = rest.filter(line => !line.main);
  // The line above the table takes the table's own total, so that the rows always add up to it.
  const used = age || !breakdown ? usage.memory.used : breakdown.memory_used;
  const [total = memory] = linesOf({ memory: { ...usage.memory, used } }, words);
  const hints = resourcesIn(usage).flatMap(([each]) => each.hints?.(usage, words, actions) ?? []);

  // Whatever comes and goes above the table would move its rows too.
  const above = React.useRef({ notes: memory.notes, keys: [''] });
  if (!steady) {
    const keys = others.filter(line => line.matters).map(line => line.key);
    above.current = { notes: memory.notes, keys };
  }
  const isAbove = (line: ILine) => above.current.keys.includes(line.key);
  const quiet = others.filter(line => !isAbove(line));
  const headline = (line: ILine) => <Headline key={line.key} line={line} words={words} />;
  const openHere = () => new Set(openWidgets(app).map(kernelOf));
  const isUnused = (kernel: KernelUsage) => isIdleWithNoTab(kernel, openHere());
  const shutDownIdle = actions.shutDownAll(
    trans.__('Shut down idle kernels with no tab'),
    isUnused,
  );
  return (
    <div className="jp-ResourceUse" ref={root} onFocus={onFocus}>
      {others.filter(isAbove).map(line => (
        <Headline key={line.key} line={line} words={words} isOpen>
          {line.action?.(actions).map(action => (
            <ActionButton key={action.id} action={action} />
          ))}
        </Headline>
      ))}
      {headline({ ...total, notes: above.current.notes })}
      <div {...table}>
        {breakdown && (
          <ConsumerTable
            rows={describeRows(breakdown.consumers, usage, words, openHere())}
            age={age}
            processes={breakdown.processes}
            steady={steady}
            rowActions={({ consumer, name }) => actions.for(consumer, name)}
            processActions={process => actions.forProcess(process, breakdown)}
            opened={opened}
            contents={row => contentsOf(row, actions, context)}
            words={words}
          />
        )}
      </div>
      {failed && (
        <Note>
          {trans.__('The server did not give its list of processes.')}{' '}
          {age && trans.__('This list is %1 old.', age)}
        </Note>
      )}
      {usage.kernels.some(isUnused) && <ActionButton action={shutDownIdle} />}
      {rest.filter(line => line.main).map(headline)}
      {hints.map(({ key, text, subject, action }) => (
        <div className="jp-ResourceHint" key={key}>
          <span>{text}</span>
          {action && <ActionButton action={action} aria-label={`${action.label}: ${subject}`} />}
        </div>
      ))}
      {[memory, ...rest].some(line => line.level !== 'ok' && line.key !== 'culling') && (
        <Help help={usage.help} words={words} />
      )}
      {quiet.length > 0 && (
        <details>
          <summary>{trans.__('Disks and other limits')}</summary>
          {quiet.map(headline)}
        </details>
      )}
      <Problems problems={usage.problems} words={words} />
    </div>
  );
}
