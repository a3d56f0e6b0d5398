import { closeIcon } from '@jupyterlab/ui-components';
import * as React from 'react';

import type { IAction } from '../actions';
import type { ICellPlace } from '../cells/find';
import { goTo } from '../cells/reveal';
import { ActionButton } from '../components/button';
import { Help } from '../components/help';
import { LevelIcon } from '../components/icons';
import { Commands } from '../model/context';
import { timeOf } from '../text/format';
import { nameOf } from '../text/names';
import type { Words } from '../text/words';
import type { IMessage, IScene } from './message';

/** A click that comes sooner than this after a button changed was meant for the old one. */
const REACTION_MS = 600;

interface IProps {
  message: IMessage;
  /** A pointer stands in for a message at a cell that is off the screen. */
  form: 'cell' | 'tray' | 'pointer';
  scene: IScene;
  onDismiss: () => void;
}

export function Message({ message, form, scene, onDismiss }: IProps): JSX.Element {
  const { trans } = scene.words;
  const { headline, level, place, time } = message;
  const [isOpen, setOpen] = React.useState(false);
  const root = useKeptFocus(scene);
  const [sentence, ...details] = message.sentences.filter(Boolean);
  const [first, ...others] = message.actions ?? [];
  const goThere = () => void (place && goTo(place, scene));
  // Away from its cell, a message first says which notebook it is about.
  const link = place && (
    <a
      href="#"
      className="jp-ResourceMessage-place"
      onClick={event => (event.preventDefault(), goThere())}
    >
      {caption(place, form, scene.words)}
    </a>
  );
  const hasMore =
    details.length + others.length > 0 || !!message.resource || !!helpFor(message, scene);
  return (
    <section
      className="jp-ResourceMessage"
      data-level={level}
      data-form={form}
      data-key={message.key}
      aria-label={scene.words.level(level) || headline}
      // Without this, the notebook would take Enter and Space as its own shortcuts.
      data-lm-suppress-shortcuts="true"
      ref={root}
    >
      <LevelIcon level={level} />
      <div className="jp-ResourceMessage-body">
        {place && form !== 'cell' && link}
        <div className="jp-ResourceMessage-text">
          <strong role={form === 'pointer' || message.isLevel ? undefined : 'alert'}>
            {headline}
          </strong>{' '}
          {form !== 'pointer' && <span>{sentence}</span>}
        </div>
        <div className="jp-ResourceMessage-foot">
          <span className="jp-ResourceMessage-caption">
            {form === 'cell' && time && link}
            {time && <time dateTime={new Date(time * 1000).toISOString()}>{timeOf(time)}</time>}
          </span>
          {form === 'pointer' && (
            <ActionButton action={{ label: trans.__('Go to cell'), run: goThere }} />
          )}
          {form !== 'pointer' && first && <SteadyButton action={first} />}
          {form !== 'pointer' && hasMore && (
            <ActionButton
              action={{ label: trans.__('Details'), run: () => setOpen(!isOpen) }}
              aria-expanded={isOpen}
            />
          )}
        </div>
        {form !== 'pointer' && isOpen && (
          <Details {...{ message, scene, others }} text={details.join(' ')} />
        )}
      </div>
      {message.dismissal !== undefined && (
        <button
          type="button"
          className="jp-ResourceMessage-dismiss"
          title={trans.__('Dismiss')}
          aria-label={trans.__('Dismiss')}
          onClick={onDismiss}
        >
          <closeIcon.react tag="span" />
        </button>
      )}
    </section>
  );
}

function Details(props: Pick<IProps, 'message' | 'scene'> & { others: IAction[]; text: string }) {
  const { message, scene, others, text } = props;
  const { app, words } = scene;
  const { resource, options = [] } = message;
  const show = () => void app.commands.execute(Commands.show, { resource });
  return (
    <div className="jp-ResourceMessage-details">
      {text && <p>{text}</p>}
      <Help help={helpFor(message, scene)} words={words} />
      <p className="jp-ResourceMessage-foot">
        {others.map(action => (
          <ActionButton key={`${action.id} ${action.target}`} action={action} />
        ))}
        {resource && app.commands.hasCommand(Commands.show) && (
          <ActionButton action={{ label: words.trans.__('Show Resources'), run: show }} />
        )}
      </p>
      {options.map(({ text, action, disabled }) => (
        <p key={action.id}>
          {text} <ActionButton action={action} disabled={disabled} />
        </p>
      ))}
    </div>
  );
}

function helpFor({ isAboutLimits }: IMessage, { usage }: IScene) {
  return isAboutLimits ? usage.help : null;
}

function SteadyButton({ action }: { action: IAction }): JSX.Element {
  const identity = `${action.id} ${action.target}`;
  const button = React.useRef({ identity, changedAt: -Infinity, isPointedAt: false });
  if (button.current.identity !== identity) {
    const changedAt = button.current.isPointedAt ? performance.now() : -Infinity;
    Object.assign(button.current, { identity, changedAt });
  }
  const run = () => performance.now() - button.current.changedAt > REACTION_MS && action.run();
  return (
    <ActionButton
      action={{ label: action.label, run }}
      onPointerEnter={() => (button.current.isPointedAt = true)}
      onPointerLeave={() => (button.current.isPointedAt = false)}
    />
  );
}

/** When the message goes while it has the focus, the user's document gets that. */
function useKeptFocus({ app }: IScene): React.RefObject<HTMLElement> {
  const root = React.useRef<HTMLElement>(null);
  React.useLayoutEffect(() => {
    const node = root.current;
    return () => {
      if (node?.contains(document.activeElement)) {
        app.shell.currentWidget?.activate();
      }
    };
  }, []);
  return root;
}

/** `sales.ipynb · cell [4] · line 3` */
function caption(place: ICellPlace, form: IProps['form'], words: Words): string {
  const { trans } = words;
  const { paths, cell, line, lineIsOld } = place;
  const count = cell?.execution_count;
  return [
    form !== 'cell' && nameOf(paths, words),
    count && trans.__('cell [%1]', count),
    line && (lineIsOld ? trans.__('last seen on line %1', line) : trans.__('line %1', line)),
  ]
    .filter(Boolean)
    .join(' · ');
}
