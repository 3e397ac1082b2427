"""A fitted model: members, their stack, its calibration, and a likelihood. It makes no choices."""
