import type { ISettingRegistry } from '@jupyterlab/settingregistry';
import { Signal } from '@lumino/signaling';

const DEFAULTS = {
  showMemory: true,
  showCpu: true,
  showGpu: true,
  warnings: true,
  cellFigures: true,
  refreshSeconds: 1,
};

export type Preferences = Readonly<typeof DEFAULTS>;

/** The user's settings, which have their defaults until the registry answers, or if it fails. */
export class Settings {
  readonly changed = new Signal<this, void>(this);
  current: Preferences = DEFAULTS;

  async follow(registry: ISettingRegistry, pluginId: string): Promise<void> {
    const stored = await registry.load(pluginId);
    const apply = () => {
      this.current = { ...DEFAULTS, ...stored.composite };
      this.changed.emit();
    };
    stored.changed.connect(apply);
    apply();
  }
}
