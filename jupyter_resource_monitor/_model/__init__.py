"""Raw samples in, frozen snapshots out. Nothing here reads a file or a clock."""
