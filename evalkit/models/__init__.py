"""The things that answer: models through litellm, recorded replies and apps."""
