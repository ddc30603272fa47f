def read_limits(a, b):
    return []


class Limit:
    pass
