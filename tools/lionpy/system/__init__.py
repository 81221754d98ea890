"""What the user asks for: boards, system files and apps' files, read and checked."""
