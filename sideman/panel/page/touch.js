// A browser makes no click while two fingers are down, yet a player holds a pad with one hand and presses Stop with the other.

let isOneOfSeveral = false;

addEventListener("pointerdown", ({ pointerType, isPrimary }) => {
  if (pointerType === "touch") isOneOfSeveral = !isPrimary;
});
addEventListener("pointerup", ({ pointerType, target, clientX, clientY }) => {
  if (pointerType !== "touch" || !isOneOfSeveral) return;
  const pressed = target.closest("a, button:enabled");
  const isStillOnIt = pressed?.contains(document.elementFromPoint(clientX, clientY));
  if (isStillOnIt) pressed.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1 }));
});
