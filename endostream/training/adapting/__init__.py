"""Adapting the live networks to a site, by the weak supervision of Zheng et al."""
