description: A Python expert with a coder, a tester, a reviewer, a scout and ten skills
version: 1.1.0
defaultAgent: python-expert
