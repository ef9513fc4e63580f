"""The one exception that is the user's to mend."""


class UserError(Exception):
    """A mistake in a user's input or set-up. Its message names the cause and the remedy."""
