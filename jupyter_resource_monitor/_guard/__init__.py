"""Interrupts, pauses or ends what is growing, just before the OOM killer would act."""
