import * as React from 'react';

import '../../style/inspection.css';
import type { IAction } from '../actions';
import { LinkButton } from '../components/button';
import { type Inspection, statusOf, type Variable } from '../model/api';
import type { IContext } from '../model/context';
import { findKernel, isCodeForbidden } from '../model/inspectable';
import { type IKnown, inspectionsOf, isOutOfDate } from '../model/inspections';
import type { Words } from '../text/words';
import type { ConsumerRow } from '../tokens';
import { Columns } from './columns';
import { deleteVariable, freeMemory } from './free-memory';
import { leftoverName, namesOfResults } from './leftovers';
import { Line } from './line';
import { ageOf, whyItFailed } from './outcomes';
import { isWorthFreeing, splitVariables, totalOf } from './sizes';

interface IProps {
  row: ConsumerRow & { kernel_id: string };
  /** The name of the kernel's notebook. */
  name: string;
  /** False while the kernel is running a cell, and so could not answer. */
  canAsk: boolean;
  context: IContext;
}

/** Shows what a kernel held when it was last inspected. Drawing it asks the kernel nothing. */
export function KernelContents(props: IProps): JSX.Element {
  const { row, name, canAsk, context } = props;
  const { kernel_id: kernelId } = row;
  const { trans } = context.words;
  const store = inspectionsOf(context);
  const [, redraw] = React.useReducer((count: number) => count + 1, 0);
  const root = React.useRef<HTMLDivElement>(null);
  React.useEffect(() => {
    const onChange = () => redraw();
    store.views.set(kernelId, root.current);
    store.changed.connect(onChange);
    redraw();
    return () => {
      store.views.delete(kernelId);
      store.changed.disconnect(onChange);
    };
  }, [kernelId]);

  const known = store.about(row);
  const refresh = { label: trans.__('Refresh'), run: () => store.refresh(kernelId) };
  return (
    <div
      className="jp-ResourceContents"
      ref={root}
      role="group"
      aria-label={trans.__('What %1 holds', name)}
      aria-busy={!!known.pending}
      data-old={!!known.result && isOutOfDate(known.result, findKernel(context, kernelId))}
    >
      <div className="jp-ResourceContents-state">
        <div>{stateOf(known, props)}</div>
        {canAsk && <LinkButton action={refresh} subject={name} />}
      </div>
      {known.result && <List inspection={known.result.inspection} {...props} />}
    </div>
  );
}

export function Unsupported({ context }: { context: IContext }): JSX.Element {
  const { trans } = context.words;
  const why = isCodeForbidden(context)
    ? trans.__('This server does not allow running code, so variables cannot be listed.')
    : trans.__('Looking inside this kind of kernel is not supported.');
  return (
    <div className="jp-ResourceContents">
      <div className="jp-ResourceContents-state">
        <span>{why}</span>
      </div>
    </div>
  );
}

function stateOf({ result, error, pending }: IKnown, { row, canAsk, context }: IProps) {
  const { words } = context;
  const { trans } = words;
  if (pending) {
    return trans.__('Looking inside…');
  }
  let failure = error ? whyItFailed(error, findKernel(context, row.kernel_id), words) : '';
  if (canAsk && statusOf(error) === 409) {
    failure = result ? '' : trans.__('The kernel was busy when it was asked.');
  }
  const none = failure ? '' : trans.__('Not measured since the kernel last started');
  return (
    <>
      {failure && <div role="alert">{failure}</div>}
      {result ? ageOf(result, findKernel(context, row.kernel_id), words) : none}
    </>
  );
}

function List({ inspection, row, name, canAsk, context }: IProps & { inspection: Inspection }) {
  const { words } = context;
  const { trans } = words;
  const [listAll, setListAll] = React.useState(false);
  const { listed, others } = splitVariables(inspection, listAll);
  const offer = (label: string, act: () => Promise<void>) =>
    canAsk ? { label, run: () => void act() } : undefined;
  const canFold = splitVariables(inspection, false).listed.length < inspection.variables.length;
  const fold = {
    label: listAll ? trans.__('Hide') : trans.__('Show'),
    run: () => setListAll(!listAll),
  };
  return (
    <ul>
      {listed.map(variable => {
        const [first = ''] = variable.names;
        const remove = () => deleteVariable(context, row.kernel_id, first);
        const action = offer(trans.__('Delete'), remove);
        return <VariableLine key={first} variable={variable} action={action} words={words} />;
      })}
      {(others.count > 0 || canFold) && (
        <Line
          name={othersName(others.count, listed.length > 0, words)}
          sized={others.count ? others : undefined}
          action={canFold ? fold : undefined}
          subject={trans.__('small variables')}
          words={words}
        />
      )}
      <Leftovers
        inspection={inspection}
        action={offer(trans.__('Free'), () => freeMemory(context, row.kernel_id, true))}
        subject={trans.__('what is left over in %1', name)}
        words={words}
      />
      {inspection.unexplained !== null && (
        <Line
          name={trans.__('The rest')}
          sized={{ size: inspection.unexplained, gpu_size: null, estimated: false }}
          aside={trans.__('the kernel, libraries, other processes and what we could not trace')}
          words={words}
        />
      )}
    </ul>
  );
}

function VariableLine(props: Pick<ILeftoversProps, 'action' | 'words'> & { variable: Variable }) {
  const { variable, action, words } = props;
  const { names, type, description, shared_with: sharers, columns } = variable;
  const [isOpen, setOpen] = React.useState(false);
  return (
    <Line
      isCode
      name={names.join(', ')}
      sized={variable}
      aside={[type, description].filter(Boolean).join(', ')}
      notes={[sharers.length ? words.trans.__('Shares memory with %1', sharers.join(', ')) : '']}
      action={action}
      disclosure={columns.length ? { isOpen, toggle: () => setOpen(!isOpen) } : undefined}
      words={words}
    >
      {isOpen && <Columns columns={columns} words={words} />}
    </Line>
  );
}

function othersName(count: number, followsSome: boolean, { trans }: Words): string {
  if (!count) {
    return trans.__('No more variables');
  }
  return followsSome
    ? trans._n('%1 more variable', '%1 more variables', count)
    : trans._n('%1 small variable', '%1 small variables', count);
}

interface ILeftoversProps {
  inspection: Inspection;
  action?: Pick<IAction, 'label' | 'run'>;
  subject: string;
  words: Words;
}

function Leftovers({ inspection: { leftovers }, action, subject, words }: ILeftoversProps) {
  return leftovers.length === 0 ? null : (
    <Line
      name={words.trans.__('Left over')}
      sized={totalOf(leftovers)}
      action={isWorthFreeing(leftovers) ? action : undefined}
      subject={subject}
      words={words}
    >
      <ul>
        {leftovers.map(leftover => (
          <Line
            key={leftover.kind}
            name={leftoverName(leftover, words)}
            sized={leftover}
            aside={
              leftover.size === null
                ? words.trans.__('its size is known only once it is freed')
                : namesOfResults(leftover, words)
            }
            words={words}
          />
        ))}
      </ul>
    </Line>
  );
}
