/** The character codes of JSON's syntax. An enum, because the build writes its values into the loops that use them. */
export enum Char {
  Space = 32,
  Quote = 34,
  Comma = 44,
  Minus = 45,
  Zero = 48,
  Nine = 57,
  Colon = 58,
  OpenList = 91,
  Backslash = 92,
  CloseList = 93,
  OpenObject = 123,
  CloseObject = 125,
  Tilde = 126,
}
