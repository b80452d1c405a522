// Not a module, so that it runs before the page is shown. switch.js takes over the keys it keeps.
window.typedEarly = [];
document.addEventListener("keydown", (event) => window.typedEarly?.push(event));
