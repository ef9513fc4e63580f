from tests.stimuli.opengl import ict_folder  # noqa: F401
