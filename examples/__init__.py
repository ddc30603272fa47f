"""Ways to use Eyeshine from code of your own (docs/workbench.md)."""
