"""The method of Zhou et al. 2018, a module for each stage."""
