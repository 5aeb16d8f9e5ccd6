"""The thinking check: does the thinking do the work, and how much of it is needed?"""
